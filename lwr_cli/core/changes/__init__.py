"""Has a series of runs lately stepped to another level? To learn the method, read `steps`."""
