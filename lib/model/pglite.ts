// What the command line and the console both say of a database that runs on PGlite.

export const PGLITE_LIMITS = [
  "A power cut can lose committed jobs.",
  "It runs one statement at a time, so a slow query or an open transaction stalls every job and the console.",
  "A kill cannot stop a query, and a transaction that idles for 5 s is ended.",
  "It cannot show a job's SQL or what blocks it.",
];

export const LEAVE_PGLITE =
  "For real work, set DATABASE_URL, or install PostgreSQL and delete the .signalbox folder to start empty.";
