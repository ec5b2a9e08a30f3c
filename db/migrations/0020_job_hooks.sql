-- signalbox: older releases must stop
-- A delivery and a write now end in their features' hooks, which an older release does not run. For a job that one
-- ends nonetheless, a node runs the hook afterwards.
drop function signalbox.finish_delivery(), signalbox.finish_write() cascade;
--> statement-breakpoint
-- A destination now declares its own limit key.
drop function signalbox.destination_key, signalbox.key_of_destination;
