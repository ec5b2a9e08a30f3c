import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "blocked-key": {
    position: 35,
    title: "Blocked key",
    meaning:
      "The jobs of a key run in order, and the first keeps failing, so the later ones wait for its retries. Other keys may be flowing well.",
    steps: [
      "Read the error and the marked line, and open the job to see its payload.",
      "If the payload is at fault, set the job aside, and the later ones run. Then edit and rerun it from History. It runs after them, out of order.",
      "If the order must hold, mend the code or what it calls, and retry the job now.",
      "To keep it from recurring, give the task a payload schema, or throw PermanentError for what no retry can mend.",
    ],
    guardRemedies: ["set-aside"],
  },
  "failing-task": {
    position: 60,
    title: "Failing task",
    meaning:
      "Half or more of the latest attempts of a task or rule have failed or timed out. The finding names the commonest error, its line, and a deploy that came just before.",
    steps: [
      "Read the error. If it began with a deploy, roll that back: only the running version's failures count.",
      "If the mend will take a while, pause the task or deactivate the rule, so that jobs wait and keep their retries.",
      "Once it is mended, switch it back on and rerun the failed jobs, from the finding or from History.",
    ],
    guardRemedies: ["deactivate-rule", "pause-task", "rerun-jobs"],
  },
  "vacuum-blocked": {
    position: 130,
    title: "Vacuum blocked",
    meaning:
      "An old transaction, a prepared transaction or a replication slot keeps PostgreSQL from removing dead rows. No job is lost, but each one leaves dead rows, and claims get slower.",
    steps: [
      "See who holds it and what it last ran. A backup or a report may be worth waiting for.",
      "If it was forgotten, end the session. Its uncommitted work rolls back.",
      "For a slot or a prepared transaction, the finding gives the SQL to run.",
      "To keep it from recurring, set idle_in_transaction_session_timeout for the roles that people use.",
    ],
    guardRemedies: ["kill-jobs", "end-session"],
  },
  "storage-growth": {
    position: 140,
    title: "Storage growth",
    meaning:
      "Signalbox's tables are larger than findings.storageLimitMb, or will be once retention is full at the present rate, or expired history is not being dropped.",
    steps: [
      "See which part is largest. Large payloads, results and logs are the usual cause.",
      "For room at once, drop expired or old history. Nodes drop it only while one runs and no transaction reads it.",
      "Shorten retention in the config, or raise the limit to what the disk allows.",
    ],
    guardRemedies: ["drop-expired-history", "drop-old-history"],
  },
} as const satisfies Runbook;
