import { sql } from "drizzle-orm";
import { boolean, index, integer, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import type { Alert } from "../../lib/features/alerts/model/api";
import { instant, int8, json, partialIndex, serial8, signalbox } from "../columns";

/** One row: where subscriptions may send. */
export const destinationSettings = signalbox.table("destination_settings", {
  single: boolean("single").primaryKey().default(true),
  /** These four are an admin's. With no domains there is no limit. */
  domains: text("domains")
    .array()
    .notNull()
    .default(sql`'{}'`),
  limitWebhooks: boolean("limit_webhooks").notNull().default(true),
  changedBy: text("changed_by"),
  changedAt: instant("changed_at"),
  /** These two are from the config that was published last. `buckets` is null if that has no `deliveries.s3`. */
  allowHosts: text("allow_hosts")
    .array()
    .notNull()
    .default(sql`'{}'`),
  buckets: text("buckets").array(),
});

/** What a subscription's owner is to be told of a delivery. Its key is what makes that happen once. */
export const ownerNews = signalbox.table(
  "owner_news",
  {
    deliveryId: int8("delivery_id").notNull(),
    /** The delivery's, since a rerun that fails is news again. */
    reruns: integer("reruns").notNull(),
    /** The delivery's state. It is `pending` for one that is late. */
    state: text("state").$type<"failed" | "missed" | "pending">().notNull(),
    subscriptionId: int8("subscription_id").notNull(),
    /** It has been put in a note, or has ceased to be true. */
    told: boolean("told").notNull().default(false),
    createdAt: instant("created_at").notNull().defaultNow(),
  },
  (t) => [
    primaryKey({ columns: [t.deliveryId, t.reruns, t.state] }),
    partialIndex("owner_news_untold", [t.subscriptionId], sql`not told`),
    index("owner_news_age").on(t.createdAt),
  ],
);

/** The outbox of mail to owners. */
export const ownerNote = signalbox.table(
  "owner_note",
  {
    id: serial8("id").primaryKey(),
    owner: text("owner").notNull(),
    /** The Message-ID, the same for every try. */
    messageId: uuid("message_id").notNull().defaultRandom(),
    content: json("content").$type<Alert>().notNull(),
    state: text("state").$type<"pending" | "sent" | "failed">().notNull().default("pending"),
    /** Raised by each claim, which guards the outcome. */
    tries: integer("tries").notNull().default(0),
    /** A claim moves it on, so another node takes over from one that dies in mid-send. */
    dueAt: instant("due_at").notNull().defaultNow(),
    error: text("error"),
    createdAt: instant("created_at").notNull().defaultNow(),
  },
  (t) => [
    partialIndex("owner_note_pending", [t.dueAt], sql`state = 'pending'`),
    index("owner_note_latest").on(t.owner, t.createdAt),
  ],
);

/** Where each user last sent a test. An analyst goes by their key. */
export const testAddress = signalbox.table("test_address", {
  actor: text("actor").primaryKey(),
  address: text("address").notNull(),
});
