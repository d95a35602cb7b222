"""From the user's data to a `Fit`. This layer knows nothing of files or Matplotlib."""
