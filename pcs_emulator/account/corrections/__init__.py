"""Where a PCS set-up meets a fault or a gap in moto. One module a service, each with `serve(exchange)`."""
