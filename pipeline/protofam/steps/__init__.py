"""One use case per module, from files to files, shared by the command, the workflow and the library."""
