"""What the terminal and HTML reports both say about a study."""
