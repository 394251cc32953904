import { Module } from '@nestjs/common';
import { AuthModule } from '../auth/auth.module';
import { AuditController } from './audit.controller';
import { AuditService } from './audit.service';

@Module({ imports: [AuthModule], controllers: [AuditController], providers: [AuditService] })
export class AuditModule {}
