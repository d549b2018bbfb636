# docker compose run --rm client
services:
  pcs:
    build: ../..
    command: [--timing, instant, --stack, /templates/cluster.yaml]
    volumes: ["../aws-cli:/templates:ro"]
    ports: ["127.0.0.1:4727:4727"]
  client:
    image: amazon/aws-cli
    command: [pcs, list-clusters]
    depends_on:
      pcs: {condition: service_healthy}
    environment:
      AWS_ENDPOINT_URL: http://pcs:4727
      AWS_ACCESS_KEY_ID: testing
      AWS_SECRET_ACCESS_KEY: testing
      AWS_DEFAULT_REGION: us-east-1
