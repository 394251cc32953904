import { Controller, Inject } from '@nestjs/common';
import {
  peopleRoutes as routes,
  type Invitation,
  type IssuedLink,
  type Page,
  type Person,
  type RouteInput,
  type TenantMember,
} from '@weir/contracts';
import { Endpoint, Input } from '../../http/endpoint';
import { Origin } from '../../http/origin';
import { SETTINGS, type ControlPlaneSettings } from '../../settings';
import { Acting, type Actor } from '../actor';
import { InvitationsService } from './invitations.service';
import { MembersService } from './members.service';
import { PeopleService } from './people.service';

@Controller()
export class PeopleController {
  private readonly publicUrl: string | undefined;

  constructor(
    private readonly members: MembersService,
    private readonly invitations: InvitationsService,
    private readonly people: PeopleService,
    @Inject(SETTINGS) settings: ControlPlaneSettings,
  ) {
    this.publicUrl = settings.WEIR_PUBLIC_URL;
  }

  @Endpoint(routes.listMembers)
  listMembers(
    @Input() { params, query }: RouteInput<typeof routes.listMembers>,
  ): Promise<Page<TenantMember>> {
    return this.members.list(params.tenant, query);
  }

  @Endpoint(routes.setMemberRole)
  setMemberRole(
    @Input() { params, query, body }: RouteInput<typeof routes.setMemberRole>,
    @Acting() actor: Actor,
  ): Promise<TenantMember> {
    return this.members.setRole(actor, params, body.role, query);
  }

  @Endpoint(routes.removeMember)
  removeMember(
    @Input() { params, query }: RouteInput<typeof routes.removeMember>,
    @Acting() actor: Actor,
  ): Promise<void> {
    return this.members.remove(actor, params, query);
  }

  @Endpoint(routes.listInvitations)
  listInvitations(
    @Input() { params, query }: RouteInput<typeof routes.listInvitations>,
  ): Promise<Page<Invitation>> {
    return this.invitations.list(params.tenant, query);
  }

  @Endpoint(routes.invite)
  invite(
    @Input() { params, body }: RouteInput<typeof routes.invite>,
    @Acting() actor: Actor,
    @Origin() origin: string,
  ): Promise<Invitation & IssuedLink> {
    return this.invitations.invite(actor, { ...params, ...body }, this.publicUrl ?? origin);
  }

  @Endpoint(routes.revokeInvitation)
  revokeInvitation(
    @Input() { params }: RouteInput<typeof routes.revokeInvitation>,
    @Acting() actor: Actor,
  ): Promise<void> {
    return this.invitations.revoke(actor, params.tenant, params.id);
  }

  @Endpoint(routes.listPeople)
  listPeople(@Input() { query }: RouteInput<typeof routes.listPeople>): Promise<Page<Person>> {
    return this.people.list(query);
  }

  @Endpoint(routes.setAdmin)
  setAdmin(
    @Input() { params, query, body }: RouteInput<typeof routes.setAdmin>,
    @Acting() actor: Actor,
  ): Promise<Person> {
    return this.people.setAdmin(actor, params.id, body.admin, query);
  }

  @Endpoint(routes.setDisabled)
  setDisabled(
    @Input() { params, query, body }: RouteInput<typeof routes.setDisabled>,
    @Acting() actor: Actor,
  ): Promise<Person> {
    return this.people.setDisabled(actor, params.id, body.disabled, query);
  }

  @Endpoint(routes.createResetLink)
  createResetLink(
    @Input() { params }: RouteInput<typeof routes.createResetLink>,
    @Acting() actor: Actor,
    @Origin() origin: string,
  ): Promise<IssuedLink> {
    return this.people.createResetLink(actor, params.id, this.publicUrl ?? origin);
  }
}
