"""Complete rows and a fixed bandwidth -> a curve, with its robust refits."""
