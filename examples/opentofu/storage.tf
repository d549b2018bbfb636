# The nodes' home folders.

resource "aws_security_group" "home" {
  vpc_id = aws_vpc.hpc.id
  ingress {
    protocol        = "tcp"
    from_port       = 2049
    to_port         = 2049
    security_groups = [aws_vpc.hpc.default_security_group_id]
  }
}

resource "aws_efs_file_system" "home" {
  encrypted = true
}

resource "aws_efs_mount_target" "home" {
  file_system_id  = aws_efs_file_system.home.id
  subnet_id       = aws_subnet.hpc.id
  security_groups = [aws_security_group.home.id]
}

resource "aws_efs_file_system_policy" "home" {
  file_system_id = aws_efs_file_system.home.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { AWS = "*" }
      Action    = ["elasticfilesystem:ClientMount", "elasticfilesystem:ClientWrite"]
      Resource  = aws_efs_file_system.home.arn
    }]
  })
}
