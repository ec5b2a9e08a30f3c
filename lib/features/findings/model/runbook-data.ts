import type { RunbookEntry } from "./runbook";

/** The runbook's entries on failures, deliveries, events, rules and the database. */
export const DATA_RUNBOOK = {
  "failing-task": {
    title: "Failing task",
    meaning:
      "Half or more of the latest attempts of a task or rule have failed or timed out. The finding names the commonest error, its line, and a deploy that came just before.",
    steps: [
      "Read the error. If it began with a deploy, roll that back: only the running version's failures count.",
      "If the mend will take a while, pause the task or deactivate the rule, so that jobs wait and keep their retries.",
      "Once it is mended, switch it back on and rerun the failed jobs, from the finding or from History.",
    ],
  },
  "missed-deliveries": {
    title: "Missed deliveries",
    meaning:
      "An occurrence of a subscription is undelivered past its deadline, or was recorded as missed because no node ran at its time.",
    steps: [
      "If no node is running, start one. Each subscription catches up as its catchUp says.",
      "If deliveries are late, open the oldest one's job, which says what it waits for.",
      "If they are being retried, mend the destination and retry now, or give up. Left alone, the retries go on for a day.",
      "Run the missed ones, or only the latest of each subscription, or leave them unsent.",
    ],
  },
  "failed-deliveries": {
    title: "Failed deliveries",
    meaning:
      "Deliveries have failed for one cause, and have used up their retries. The finding stays while they are unsent, for up to a day, even if later ones arrive.",
    steps: [
      "Read the destination's answer, or the task's error, and mend that: a key, an address, the receiver itself.",
      "Rerun the deliveries. Each keeps its due time and message id, and goes only to those who lack it.",
      "If nobody wants them any more, leave them unsent.",
    ],
  },
  "schedule-herd": {
    title: "Schedule herd",
    meaning:
      "Hundreds of subscriptions start within the same ten seconds. None is lost by that, but they compete with other jobs, and reach their destinations as one burst.",
    steps: [
      "Spread them. Each then starts a fixed time after it is due, and its schedule stays as it is.",
      "If they must go at once, give their task a queue and a pool of its own, and raise findings.herdSize.",
    ],
  },
  "buffer-lag": {
    title: "Buffer lag",
    meaning:
      "Tracking events take longer to appear than the config intends, or a collector is dropping them.",
    steps: [
      "If an operator has lengthened the intervals, restore the config's settings. If the delay is wanted, put it in the config.",
      "If a flush fails or staged events are not moved, look for a lock on the event tables, or a slow database.",
      "If the buffers are full, add buffers or track less. Dropped events cannot be had back.",
    ],
  },
  "vacuum-blocked": {
    title: "Vacuum blocked",
    meaning:
      "An old transaction, a prepared transaction or a replication slot keeps PostgreSQL from removing dead rows. No job is lost, but each one leaves dead rows, and claims get slower.",
    steps: [
      "See who holds it and what it last ran. A backup or a report may be worth waiting for.",
      "If it was forgotten, end the session. Its uncommitted work rolls back.",
      "For a slot or a prepared transaction, the finding gives the SQL to run.",
      "To keep it from recurring, set idle_in_transaction_session_timeout for the roles that people use.",
    ],
  },
  "storage-growth": {
    title: "Storage growth",
    meaning:
      "Signalbox's tables are larger than findings.storageLimitMb, or will be once retention is full at the present rate, or expired history is not being dropped.",
    steps: [
      "See which part is largest. Large payloads, results and logs are the usual cause.",
      "For room at once, drop expired or old history. Nodes drop it only while one runs and no transaction reads it.",
      "Shorten retention in the config, or raise the limit to what the disk allows.",
    ],
  },
  "rule-broken": {
    title: "Broken rule",
    meaning:
      "Some writes do not fire a rule, or did not: its table was replaced, its trigger was disabled, replicated rows cannot fire it, or its condition throws. Or its table has changed, or no live node declares it. Writes to its table still succeed.",
    steps: [
      "Nodes put a trigger back by themselves. If they cannot, the finding says why. For replicated rows, it gives the statement that the table's owner must run.",
      "If the condition throws, or the table or a selected column has another name, correct the config and deploy.",
      "Writes that were made in the gap got no job. Enqueue those yourself, and dismiss the gap.",
      "If the rule has left the config for good, remove it.",
    ],
  },
  "schedule-dropped": {
    title: "Dropped schedule",
    meaning:
      "No live node has one of the config's schedules any more, so it does not run. It keeps its pause and its deliveries until someone removes it.",
    steps: [
      "If a deploy dropped it by mistake, put it back in the config, or start the node that has it. Backfill what it missed.",
      "If it has left the config for good, remove it.",
    ],
  },
} satisfies Record<string, RunbookEntry>;
