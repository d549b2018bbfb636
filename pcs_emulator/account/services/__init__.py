"""Where a PCS set-up meets a fault or a gap in moto. One module or package a service, each with its `ACTIONS`."""
