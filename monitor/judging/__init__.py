"""From measurements in time order to states and alarms, with no samples, SQL or clock."""
