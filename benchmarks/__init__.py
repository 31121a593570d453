"""Speed, memory and accuracy, each measured beside a baseline method in the same run."""
