import { route } from "../../../server/route";
import {
  recipientDomainsEditSchema,
  recipientDomainsEffectSchema,
  recipientDomainsSchema,
} from "../model/recipient-limit";
import { readDomains, setDomains } from "./set-domains";

export const recipientRoutes = [
  route({
    method: "GET",
    path: "/recipient-domains",
    summary: "Read the domains that reports may go to",
    role: "viewer",
    reply: recipientDomainsSchema,
    handle: ({ sql }) => readDomains(sql),
  }),
  route({
    method: "PATCH",
    path: "/recipient-domains",
    summary: "Limit the domains that reports may go to",
    role: "admin",
    audit: "recipient-domains.update",
    body: recipientDomainsEditSchema,
    reply: recipientDomainsEffectSchema,
    handle: setDomains,
  }),
];
