"""The simulated class and term of `autograder demo`."""
