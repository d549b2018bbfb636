"""The PCS API as types: requests, replies, errors and parsing."""
