-- AlterEnum
ALTER TYPE "VersionState" ADD VALUE 'redone';

CREATE OR REPLACE FUNCTION guard_version() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    progress CONSTANT text[] := ARRAY['state', 'reviewerId', 'reviewedAt', 'publisherId', 'publishedAt'];
BEGIN
    IF to_jsonb(NEW) - progress <> to_jsonb(OLD) - progress THEN
        RAISE check_violation USING MESSAGE = 'A version never changes';
    END IF;
    IF (OLD."state"::text, NEW."state"::text) NOT IN (
        ('proposed', 'approved'), ('proposed', 'rejected'), ('proposed', 'live'),
        ('approved', 'rejected'), ('approved', 'live'), ('live', 'superseded'),
        ('proposed', 'redone'), ('approved', 'redone')
    ) THEN
        RAISE check_violation USING MESSAGE = format('A version cannot go from %s to %s', OLD."state", NEW."state");
    END IF;
    RETURN NEW;
END $$;
