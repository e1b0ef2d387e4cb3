"""What each panel of the page does: functions from a `Form` to an `Answer`."""
