"""One worker for each contender and job. programs.py describes what they speak."""
