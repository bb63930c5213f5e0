"""The process beside each worker that refits terms and asks the teacher."""
