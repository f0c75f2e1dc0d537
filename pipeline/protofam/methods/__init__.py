"""What a method name means, and the interface that every fitted method implements."""
