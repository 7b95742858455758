import { piecesOfCall, type ToolFormat } from "../../chat/tool-formats.ts";
import { gbnf } from "../../grammar/gbnf.ts";
import { choice, Rules, repeat, sequence } from "../../grammar/grammar.ts";
import { SchemaCompiler } from "../../grammar/json-schema.ts";
import type { Constraint } from "../../queue/job.ts";
import { blamingField } from "../http-error.ts";
import type { ToolUse } from "../inputs.ts";

const CALL_ID = gbnf("[a-zA-Z0-9]{9}");

/** Only calls of the tools that are on offer, with arguments that fit their schemas. */
export function toolConstraint({ callable, required, parallel }: ToolUse, format: ToolFormat): Constraint {
  const rules = new Rules();
  const calls = callable.map(({ name, parameters, strict, index }) => {
    const values = () => new SchemaCompiler(rules, { ...parameters, type: "object" }, strict).value();
    const slots = {
      name: sequence(name),
      id: CALL_ID,
      arguments: blamingField(`tools[${index}].function.parameters`, values),
    };
    return sequence(...piecesOfCall(format, sequence, (slot) => slots[slot]));
  });
  const call = rules.share(choice(calls));
  const more = parallel && format.between !== undefined ? repeat(sequence(format.between, call)) : "";
  const [opening = ""] = required ? format.trigger.strings : [];
  rules.define("root", sequence(opening, format.open, call, more, format.close));
  return { grammar: blamingField("tools", () => rules.finish()), trigger: required ? undefined : format.trigger };
}
