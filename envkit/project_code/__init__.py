"""Read which packages a project's code imports, for the proof and for `revive`. No code is run."""
