import { Module } from '@nestjs/common';
import { AuditLog } from './audit-log';

/** Apart from AuditModule, which imports AuthModule, so that AuthModule can write entries too. */
@Module({ providers: [AuditLog], exports: [AuditLog] })
export class AuditLogModule {}
