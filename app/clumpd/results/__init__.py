"""What a clustering returns, and how it is summarised and encoded."""
