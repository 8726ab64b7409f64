"""The probes, references and known mistakes of the three programming tasks."""
