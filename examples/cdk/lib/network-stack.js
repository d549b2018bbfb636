const { Stack, aws_ec2: ec2 } = require("aws-cdk-lib");

class NetworkStack extends Stack {
  constructor(scope, id, props) {
    super(scope, id, props);
    this.vpc = new ec2.Vpc(this, "Vpc");
  }
}

module.exports = { NetworkStack };
