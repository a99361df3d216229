"""Running a user's scene or function, here or in another process."""
