"""The checks and their repairs. They name no store."""
