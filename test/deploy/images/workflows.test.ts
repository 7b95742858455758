import { expect, test } from "vitest";
import { REPOSITORY } from "../../support/cache.ts";
import { Child } from "../../support/child.ts";
import { findProgram } from "../../support/program.ts";

const actionlint = await findProgram("actionlint");

test.skipIf(actionlint.missing)("the GitHub workflows pass actionlint", async () => {
  const lint = new Child(actionlint.path(), [], { cwd: REPOSITORY });
  expect([await lint.exited, lint.stdout + lint.stderr]).toEqual([0, ""]);
});
