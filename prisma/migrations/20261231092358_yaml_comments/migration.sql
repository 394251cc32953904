-- AlterTable
ALTER TABLE "Version" ADD COLUMN     "yamlComments" TEXT NOT NULL DEFAULT '[]';
