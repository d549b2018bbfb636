"""What a cluster reports, in AWS's formats. Nothing here touches moto."""
