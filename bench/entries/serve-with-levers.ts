// `midfill serve`, with a first argument that names the levers to leave on. Users have no such switch.
import { serve } from "../../cli/serve.ts";
import { parseSettings } from "../../cli/settings.ts";
import { ALL_LEVERS } from "../../worker/levers.ts";

const [on = "", ...flags] = process.argv.slice(2);
const levers = Object.fromEntries(Object.keys(ALL_LEVERS).map((lever) => [lever, on.split(",").includes(lever)]));
await serve(parseSettings("serve", flags), levers);
