-- signalbox: older releases must stop
-- It changes nothing, so they can store their last outcomes. The next migration waits until they have.
select;
