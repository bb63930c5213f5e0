"""The terms and models of a live system, and what their learners share."""
