"""The permissions that a call to a service other than PCS needs."""
