import type { TokenRole } from "@/lib/server/access/model/session";
import type { ReactNode } from "react";
import { Radio, RadioGroup } from "../ui";

export const ROLE_WORDS: Record<TokenRole, { name: string; may: string }> = {
  enqueue: { name: "Enqueue only", may: "Adds jobs, and reads nothing." },
  analyst: {
    name: "Analyst",
    may: "Manages reports and their own subscriptions, and sees no job or setting.",
  },
  viewer: { name: "Viewer", may: "Sees every view, and changes nothing." },
  operator: { name: "Operator", may: "Kills, reruns and pauses, and changes limits and subscriptions." },
  admin: { name: "Admin", may: "Does all that an operator does, and manages users, tokens and sessions." },
};

interface RoleChoiceProps<Role extends TokenRole> {
  roles: readonly Role[];
  value: Role;
  onChange: (role: Role) => void;
}

export function RoleChoice<Role extends TokenRole>({
  roles,
  value,
  onChange,
}: RoleChoiceProps<Role>): ReactNode {
  return (
    <RadioGroup label="Role">
      {roles.map((role) => (
        <Radio
          key={role}
          name="role"
          label={ROLE_WORDS[role].name}
          hint={ROLE_WORDS[role].may}
          checked={role === value}
          onChange={() => onChange(role)}
        />
      ))}
    </RadioGroup>
  );
}
