"""The search for fixed wording: where a command is, in a clip or in a stream."""
