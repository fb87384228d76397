"""The networks that turn phones into intents."""
