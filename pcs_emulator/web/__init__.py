"""Wire protocols, routing, the HTTP controls, the page and the server."""
