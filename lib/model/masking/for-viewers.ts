import { DATA_FIELDS, mapFields, mapStrings } from "./json-scan";
import { maskSql } from "./mask-sql";
import { hostOnly, maskAnswers, RECEIVER_ANSWERED } from "./mask-url";
import { REDACTED } from "./redaction";

/** The API's own fields that hold a webhook's URL. `q` is the search that a bulk action was started with. */
const URL_FIELDS = ["destination", "sentTo", "recipient", "q"];
const SQL_FIELD = "query";

/** Whoever has a callback's URL can resume its job. */
const CALLBACK_TOKEN = /(?<=\/api\/v1\/callbacks\/)[\w-]{43}/g;

function maskUrls(json: string): string {
  return mapStrings(json, /https?:/gi, hostOnly);
}

/** A reply of the API as viewers and alerts get it: webhooks by their host alone, SQL without its literals, and no callback's token. */
export function maskForViewers(reply: string): string {
  // The result of a delivery's job says where it was sent.
  const isDelivery = reply.includes('"deliveryId":"');
  const masked = mapFields(
    reply.replace(CALLBACK_TOKEN, REDACTED),
    [...DATA_FIELDS, ...URL_FIELDS, SQL_FIELD],
    (value, field) => {
      if (field === SQL_FIELD && value.startsWith('"'))
        return JSON.stringify(maskSql(JSON.parse(value) as string));
      if (field === "result" && isDelivery) return mapFields(value, ["to"], maskUrls);
      return URL_FIELDS.includes(field) ? maskUrls(value) : value;
    },
  );
  return mapStrings(masked, new RegExp(RECEIVER_ANSWERED, "g"), maskAnswers);
}
