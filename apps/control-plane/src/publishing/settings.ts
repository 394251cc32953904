import { redisUrlSetting } from '@weir/redis';
import { z } from 'zod';

export interface LocationSetting {
  name: string;
  url: string;
}

const locationsSetting = z.string().transform((list, context) => {
  const locations: LocationSetting[] = [];
  const refuse = (message: string): never => {
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  };
  // A comma also separates locations, but only before a name: a cluster's URL has commas of its own.
  for (const item of list.split(/[\s,;]+(?=[^\s,;=:/]+=\w[\w+]*:\/\/)/)) {
    const [, name, url] = /^([^\s=:/]+)=(\S+)$/.exec(item) ?? [];
    if (!name || !url)
      return refuse('must be a list such as "eu=redis://eu.example.com us=redis://us.example.com"');
    const problem = redisUrlSetting.safeParse(url).error?.issues[0]?.message;
    if (problem) return refuse(`gives ${name} a bad URL: it ${problem}`);
    if (locations.some((known) => known.name === name)) return refuse(`names ${name} twice`);
    locations.push({ name, url });
  }
  return locations;
});

export const publishingSettings = {
  REDIS_URL: redisUrlSetting.optional(),
  WEIR_LOCATION: z.string().default('default'),
  WEIR_LOCATIONS: locationsSetting.optional(),
  /** Naming the installation keeps a forgotten setting from replacing any other copy. */
  WEIR_TAKE_OVER: z
    .uuid('must be the id of the installation whose copy in Redis is to be replaced')
    .toLowerCase()
    .optional(),
};

export function locationsOf({
  REDIS_URL,
  WEIR_LOCATION,
  WEIR_LOCATIONS,
}: z.output<z.ZodObject<typeof publishingSettings>>): LocationSetting[] {
  return WEIR_LOCATIONS ?? (REDIS_URL ? [{ name: WEIR_LOCATION, url: REDIS_URL }] : []);
}
