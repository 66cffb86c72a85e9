"""Read-only questions about a whole store, which stay cheap where reading every record would not."""
