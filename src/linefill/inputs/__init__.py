"""What every reader of users' files shares: text, TOML with line numbers, sizes and spelling."""
