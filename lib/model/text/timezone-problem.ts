import { didYouMean } from "./suggest";

/**
 * What people mean by an abbreviation. Intl cannot say: it takes AST for Alaska, BST for Bangladesh, and EST for
 * a zone with no summer time.
 */
const MEANINGS: Record<string, string> = {
  "ACST ACDT": "Australia/Adelaide Australia/Darwin",
  ACT: "America/Rio_Branco Australia/Darwin Australia/Sydney",
  "AET AEST AEDT": "Australia/Sydney Australia/Brisbane",
  "AKST AKDT": "America/Anchorage",
  "ART AGT": "America/Argentina/Buenos_Aires",
  AST: "America/Halifax America/Puerto_Rico Asia/Riyadh",
  "AT ADT": "America/Halifax",
  AWST: "Australia/Perth",
  BRT: "America/Sao_Paulo",
  BST: "Europe/London Asia/Dhaka",
  CAT: "Africa/Maputo",
  "CET CEST MET MEST MEZ MESZ": "Europe/Paris Europe/Berlin Africa/Algiers",
  "CLT CLST": "America/Santiago",
  COT: "America/Bogota",
  CST: "America/Chicago America/Mexico_City Asia/Shanghai America/Havana",
  "CT CDT": "America/Chicago America/Winnipeg",
  EAT: "Africa/Nairobi",
  ECT: "America/Guayaquil Europe/Paris",
  "EET EEST": "Europe/Athens Europe/Helsinki Africa/Cairo",
  EST: "America/New_York America/Toronto America/Panama",
  "ET EDT": "America/New_York America/Toronto",
  GMT: "UTC Europe/London",
  GST: "Asia/Dubai Atlantic/South_Georgia",
  HKT: "Asia/Hong_Kong",
  HST: "Pacific/Honolulu",
  ICT: "Asia/Bangkok",
  IDT: "Asia/Jerusalem",
  IST: "Asia/Kolkata Europe/Dublin Asia/Jerusalem",
  JST: "Asia/Tokyo",
  KST: "Asia/Seoul",
  MSK: "Europe/Moscow",
  "MT MST MDT": "America/Denver America/Phoenix",
  MYT: "Asia/Kuala_Lumpur",
  NPT: "Asia/Kathmandu",
  "NST NDT": "America/St_Johns",
  "NZT NZST NZDT": "Pacific/Auckland",
  PET: "America/Lima",
  PHT: "Asia/Manila",
  PKT: "Asia/Karachi",
  PST: "America/Los_Angeles America/Vancouver Asia/Manila",
  "PT PDT": "America/Los_Angeles America/Vancouver",
  SAST: "Africa/Johannesburg",
  SGT: "Asia/Singapore",
  SST: "Pacific/Pago_Pago Asia/Singapore",
  TRT: "Europe/Istanbul",
  "UT UCT Z": "UTC",
  WAT: "Africa/Lagos",
  "WET WEST": "Europe/Lisbon Atlantic/Canary",
  WIB: "Asia/Jakarta",
};

/** Short, but IANA's names for UTC and for countries. */
const SHORT_ZONES = ["UTC", "GB", "NZ", "PRC", "ROC", "ROK"];

/** The zone on whose clocks a schedule with this text runs, if there is one. */
export function zoneReadAs(timezone: string): string | undefined {
  try {
    // Only some versions of Node take an offset for a zone, and every node must read a schedule alike.
    if (!/^[a-z]/i.test(timezone)) return undefined;
    return new Intl.DateTimeFormat("en", { timeZone: timezone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

function meaningsOf(letters: string): string | undefined {
  return Object.entries(MEANINGS).find(([names]) => names.split(" ").includes(letters))?.[1];
}

function choiceOf(zones: string): string {
  return new Intl.ListFormat("en", { type: "disjunction" }).format(
    zones.split(" ").map((zone) => `"${zone}"`),
  );
}

/** For an offset, a city, a name such as Windows's "Eastern Standard Time", or a misspelt zone. */
function hintFor(text: string): string {
  if (/^(UTC|GMT)? ?[+-]\d/i.test(text))
    return ' An offset does not say whether to follow summer time. Name a place, such as "Europe/London".';
  const zones = Intl.supportedValuesOf("timeZone");
  const words = text.toUpperCase().split(/\s+/);
  const meanings =
    words.at(-1) === "TIME"
      ? meaningsOf(words.map(([initial]) => initial).join(""))
      : zones.find((zone) => zone.toUpperCase().endsWith(`/${words.join("_")}`));
  if (meanings) return ` It may mean ${choiceOf(meanings)}.`;
  return didYouMean(text, zones) || ' One is "Europe/London".';
}

/** Why a time zone is refused, if it is. */
export function timezoneProblem(timezone: string): string | undefined {
  const letters = timezone.trim().toUpperCase();
  const read = zoneReadAs(timezone);
  const meanings =
    meaningsOf(letters) ?? (letters.length <= 3 && !SHORT_ZONES.includes(letters) ? read : undefined);
  if (meanings)
    return `"${timezone}" is an abbreviation, not a time zone. It may mean ${choiceOf(meanings)}.`;
  return read ? undefined : `"${timezone}" is not an IANA time zone.${hintFor(timezone.trim())}`;
}
