/** Why a database that answers may take no writes, each with its remedy. An error alone does not tell the last two apart. */
export const UNWRITABLE = {
  "disk-full": "The database cannot be written to: its disk is full. Free some space there, or add more.",
  "read-only":
    "The database cannot be written to: it is read-only. It is a standby, or default_transaction_read_only is on.",
  standby:
    "The database cannot be written to: it is a read-only standby. Point its address at the primary, or promote it.",
  "set-read-only":
    "The database cannot be written to: it is read-only, since default_transaction_read_only is on. Some hosts turn that on when the disk is nearly full.",
} as const;
export type UnwritableCause = keyof typeof UNWRITABLE;
