import * as z from "zod";
import { changeSchema } from "../../../model/api/common";
import { expectedSchema } from "../../../model/api/expected";
import { counted, listed } from "../../../model/text/words";
import { strictObject } from "../../../model/validate";

const DOMAIN = /^(\*\.)?[\p{L}\p{N}\p{M}-]+(\.[\p{L}\p{N}\p{M}-]+)*$/u;

const domainSchema = z
  .string()
  .trim()
  .max(253)
  .transform((text) => text.replace(/^@/, ""))
  .refine((domain) => DOMAIN.test(domain) && URL.canParse(`http://${domain.replace("*.", "")}`), {
    error: ({ input }) => `"${String(input)}" is not a domain, such as example.com or *.example.com`,
  });

/** PATCH /recipient-domains */
export const recipientDomainsEditSchema = strictObject({
  /** The domains that reports may go to, such as `example.com` and `*.example.com`. An empty list lifts the limit. */
  domains: z.array(domainSchema, { error: "expected a list of domains" }).max(5000).optional(),
  /** Whether the list also limits the hosts of webhooks. It starts as true. */
  limitWebhooks: z.boolean({ error: "expected true or false" }).optional(),
  /** Shows which subscriptions the list would stop, and stores nothing. */
  dryRun: z.boolean().optional(),
  /** The values that you read. If a field that you set has changed since, the reply is 409. */
  expected: expectedSchema(["domains", "limitWebhooks"]),
});
export type RecipientDomainsEdit = z.output<typeof recipientDomainsEditSchema>;

export const recipientDomainsSchema = z.object({
  /** In lower case and ASCII. */
  domains: z.array(z.string()),
  limitWebhooks: z.boolean(),
  changed: changeSchema.nullable(),
});
export type RecipientDomains = z.infer<typeof recipientDomainsSchema>;

export const recipientDomainsEffectSchema = recipientDomainsSchema.extend({
  /** The subscriptions that name a recipient outside the list, and whose deliveries therefore fail. */
  stopped: z.number(),
  /** The first few of them. */
  examples: z.array(z.object({ id: z.string(), name: z.string(), outside: z.string() })),
  /** The subscriptions whose owner is outside the list, and gets no notes. */
  ownersOutside: z.number(),
  /** The data-driven subscriptions, whose rows are checked only as they are sent. */
  dataDriven: z.number(),
});
export type RecipientDomainsEffect = z.infer<typeof recipientDomainsEffectSchema>;

export function tellDomainsEffect(effect: RecipientDomainsEffect): string[] {
  const { domains, stopped, ownersOutside, dataDriven } = effect;
  if (domains.length === 0) return ["Reports may go to any domain."];
  return [
    `Reports may go only to ${listed(domains, 5)}.${effect.limitWebhooks ? "" : " Webhooks may go to any host."}`,
    stopped === 0
      ? "No subscription names a recipient outside that."
      : `That stops ${counted(stopped, "subscription")}: those outside get nothing, and the delivery fails.`,
    ownersOutside > 0
      ? `The owner of ${counted(ownersOutside, "subscription")} is outside, and gets no notes.`
      : "",
    dataDriven > 0
      ? `The rows of ${counted(dataDriven, "data-driven subscription")} are checked as they are sent.`
      : "",
  ].filter(Boolean);
}
