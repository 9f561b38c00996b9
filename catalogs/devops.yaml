# The tools of a DevOps assistant. They are invented, and describe no real server's API.
servers:
  - name: analytics
    description: "Product analytics: events, funnels, retention and dashboards."
    tools:
      - name: query_events
        description: Count product events over a period, optionally grouped by a property.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [event, from], properties: {
          event: {type: string, description: "Event name, such as signup_completed"},
          from: {type: string, format: date, description: First day},
          to: {type: string, format: date, description: "Last day, today by default"},
          group_by: {type: string, description: Event property to group by}}}
      - name: get_funnel
        description: Get step-by-step conversion rates for a funnel.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [steps], properties: {
          steps: {type: array, items: {type: string}, description: "Event names, in order"},
          window_days: {type: integer, minimum: 1, maximum: 90, description: Days allowed to finish the funnel}}}
      - name: get_retention
        description: Get a retention table for cohorts of users.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [start_event], properties: {
          start_event: {type: string, description: Event that puts a user in a cohort},
          return_event: {type: string, description: Event that counts as coming back},
          interval: {type: string, enum: [day, week, month], description: Width of a cohort}}}
      - name: get_active_users
        description: Get daily, weekly or monthly active users.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [interval], properties: {
          interval: {type: string, enum: [day, week, month], description: Period to count over},
          account_id: {type: string, description: Count only this account's users}}}
      - name: list_dashboards
        description: List saved dashboards with their owners.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, properties: {
          owner: {type: string, description: Email address of the owner},
          limit: {type: integer, minimum: 1, maximum: 100, description: Most items to return}}}
      - name: create_annotation
        description: Mark a date on all charts with a note, such as a launch.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [date, text], properties: {
          date: {type: string, format: date, description: Day to mark},
          text: {type: string, description: Note to show}}}
  - name: bigquery
    description: "The data warehouse: revenue, subscription and usage history."
    tools:
      - name: run_query
        description: Run a read-only SQL query on the data warehouse (revenue, MRR and usage history by customer) and return rows.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [sql], properties: {
          sql: {type: string, description: A SELECT statement in GoogleSQL},
          project: {type: string, description: "Project to bill, the default one if left out"},
          max_results: {type: integer, minimum: 1, maximum: 10000, description: Most rows to return}}}
      - name: list_datasets
        description: List the datasets of a project.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, properties: {
          project: {type: string, description: Project id}}}
      - name: list_tables
        description: List the tables and views of a dataset.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [dataset], properties: {
          dataset: {type: string, description: Dataset id},
          project: {type: string, description: Project id}}}
      - name: get_table_schema
        description: Get a table's columns, types and partitioning.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [table], properties: {
          table: {type: string, description: "Table, as dataset.table"}}}
      - name: insert_rows
        description: Append rows to a table.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [table, rows], properties: {
          table: {type: string, description: "Table, as dataset.table"},
          rows: {type: array, items: {type: object}, description: "Rows, each keyed by column name"}}}
      - name: delete_table
        description: Delete a table and all its data.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [table], properties: {
          table: {type: string, description: "Table, as dataset.table"},
          if_exists: {type: boolean, description: Succeed even if there is no such table}}}
  - name: billing
    description: "Subscriptions, invoices and payments."
    tools:
      - name: get_subscription
        description: Get a customer's current plan, seats and renewal date.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [customer_id], properties: {
          customer_id: {type: string, description: Customer id}}}
      - name: list_invoices
        description: List a customer's invoices, newest first.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [customer_id], properties: {
          customer_id: {type: string, description: Customer id},
          status: {type: string, enum: [draft, open, paid, void], description: Only invoices in this state},
          limit: {type: integer, minimum: 1, maximum: 100, description: Most items to return}}}
      - name: get_invoice
        description: Get an invoice with its line items and payment attempts.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [invoice_id], properties: {
          invoice_id: {type: string, description: Invoice id}}}
      - name: change_plan
        description: Move a subscription to another plan.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [subscription_id, plan], properties: {
          subscription_id: {type: string, description: Subscription id},
          plan: {type: string, enum: [starter, growth, enterprise], description: New plan},
          prorate: {type: boolean, description: Charge or credit the rest of the period}}}
      - name: issue_refund
        description: Refund all or part of a payment.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [payment_id], properties: {
          payment_id: {type: string, description: Payment id},
          amount_cents: {type: integer, minimum: 1, maximum: 100000000, description: "Amount, all of it if left out"},
          reason: {type: string, enum: [duplicate, fraudulent, requested], description: Why it is refunded}}}
      - name: cancel_subscription
        description: Cancel a subscription now or at the end of its period.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [subscription_id], properties: {
          subscription_id: {type: string, description: Subscription id},
          at_period_end: {type: boolean, description: Keep it active until the paid period ends}}}
  - name: crm
    description: "Accounts, contacts and deals."
    tools:
      - name: search_accounts
        description: Find accounts by company name, domain or owner.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [query], properties: {
          query: {type: string, description: Words to look for},
          limit: {type: integer, minimum: 1, maximum: 100, description: Most items to return}}}
      - name: get_account
        description: "Get a customer's account record: owner, segment and health score."
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [account_id], properties: {
          account_id: {type: string, description: Account id}}}
      - name: list_contacts
        description: List the people at an account, with roles and email addresses.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [account_id], properties: {
          account_id: {type: string, description: Account id},
          role: {type: string, description: Only people with this role}}}
      - name: list_deals
        description: List deals in the sales pipeline.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, properties: {
          account_id: {type: string, description: Only this account's deals},
          stage: {type: string, enum: [prospect, proposal, won, lost], description: Only deals at this stage}}}
      - name: update_deal
        description: Change a deal's stage, amount or close date.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [deal_id], properties: {
          deal_id: {type: string, description: Deal id},
          stage: {type: string, enum: [prospect, proposal, won, lost], description: New stage},
          amount_usd: {type: number, description: New yearly value},
          close_date: {type: string, format: date, description: Expected day of signing}}}
      - name: log_activity
        description: Record a call, meeting or note on an account.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [account_id, kind, body], properties: {
          account_id: {type: string, description: Account id},
          kind: {type: string, enum: [call, meeting, note], description: What took place},
          body: {type: string, description: What was said}}}
  - name: docs
    description: "The team wiki: runbooks, specs and notes."
    tools:
      - name: search_pages
        description: Search the wiki's pages and runbooks by their text.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [query], properties: {
          query: {type: string, description: Words to look for},
          space: {type: string, description: Only pages in this space},
          limit: {type: integer, minimum: 1, maximum: 100, description: Most items to return}}}
      - name: get_page
        description: Get a wiki page as Markdown.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [page_id], properties: {
          page_id: {type: string, description: Page id},
          version: {type: integer, minimum: 1, maximum: 100000, description: "An earlier version, the latest if left out"}}}
      - name: list_spaces
        description: List the wiki's spaces.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, properties: {
          include_archived: {type: boolean, description: Also list archived spaces}}}
      - name: create_page
        description: Create a wiki page.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [space, title, body], properties: {
          space: {type: string, description: Space to put it in},
          title: {type: string, description: Title of the page},
          body: {type: string, description: "Content, in Markdown"},
          parent_id: {type: string, description: Page to nest it under}}}
      - name: update_page
        description: Replace the content of a wiki page.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [page_id, body, version], properties: {
          page_id: {type: string, description: Page id},
          body: {type: string, description: "New content, in Markdown"},
          version: {type: integer, minimum: 1, maximum: 100000, description: "Version that was edited, to detect conflicts"}}}
      - name: delete_page
        description: Delete a wiki page and its attachments.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [page_id], properties: {
          page_id: {type: string, description: Page id}}}
  - name: email
    description: The user's mailbox.
    tools:
      - name: search_threads
        description: Search email threads by sender, subject or text.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [query], properties: {
          query: {type: string, description: Words to look for},
          after: {type: string, format: date, description: Only mail since this day},
          limit: {type: integer, minimum: 1, maximum: 100, description: Most items to return}}}
      - name: get_thread
        description: Read every message of an email thread.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [thread_id], properties: {
          thread_id: {type: string, description: Thread id}}}
      - name: send_message
        description: Send an email.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [to, subject, body], properties: {
          to: {type: array, items: {type: string}, description: Addresses of the recipients},
          subject: {type: string, description: Subject line},
          body: {type: string, description: Plain text},
          cc: {type: array, items: {type: string}, description: Addresses to copy}}}
      - name: create_draft
        description: Save an email as a draft without sending it.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [subject, body], properties: {
          subject: {type: string, description: Subject line},
          body: {type: string, description: Plain text},
          to: {type: array, items: {type: string}, description: Addresses of the recipients}}}
      - name: reply
        description: Reply to the latest message of an email thread.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [thread_id, body], properties: {
          thread_id: {type: string, description: Thread id},
          body: {type: string, description: Plain text},
          reply_all: {type: boolean, description: Also reply to everyone copied}}}
      - name: delete_thread
        description: Delete an email thread for good.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [thread_id], properties: {
          thread_id: {type: string, description: Thread id}}}
  - name: github
    description: "Repositories, pull requests and CI runs."
    tools:
      - name: search_code
        description: Search source code across repositories.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [query], properties: {
          query: {type: string, description: Text or symbol to look for},
          repo: {type: string, description: "Repository, as owner/name"},
          language: {type: string, description: Only files in this language}}}
      - name: get_file
        description: Read a file from a repository.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [repo, path], properties: {
          repo: {type: string, description: "Repository, as owner/name"},
          path: {type: string, description: Path from the repository's root},
          ref: {type: string, description: "Branch, tag or commit"}}}
      - name: list_pull_requests
        description: List a repository's pull requests.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [repo], properties: {
          repo: {type: string, description: "Repository, as owner/name"},
          state: {type: string, enum: [open, closed, merged], description: Only pull requests in this state},
          limit: {type: integer, minimum: 1, maximum: 100, description: Most items to return}}}
      - name: list_workflow_runs
        description: List CI workflow runs and their outcomes.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [repo], properties: {
          repo: {type: string, description: "Repository, as owner/name"},
          branch: {type: string, description: Only runs on this branch},
          status: {type: string, enum: [queued, running, success, failure], description: Only runs in this state}}}
      - name: create_pull_request
        description: Open a pull request from one branch into another.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [repo, title, head], properties: {
          repo: {type: string, description: "Repository, as owner/name"},
          title: {type: string, description: One-line summary},
          head: {type: string, description: Branch with the changes},
          base: {type: string, description: Branch to merge into},
          body: {type: string, description: "Description, in Markdown"}}}
      - name: merge_pull_request
        description: Merge a pull request.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [repo, number], properties: {
          repo: {type: string, description: "Repository, as owner/name"},
          number: {type: integer, minimum: 1, maximum: 10000000, description: Number of the pull request},
          method: {type: string, enum: [merge, squash, rebase], description: How to merge}}}
  - name: linear
    description: "The issue tracker: tickets, projects and teams."
    tools:
      - name: create_issue
        description: Create an issue (a ticket) for a team to follow up.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [title], properties: {
          title: {type: string, description: One-line summary},
          description: {type: string, description: "Details, in Markdown"},
          team: {type: string, description: Key or name of the team},
          priority: {type: string, enum: [urgent, high, medium, low], description: How soon it needs attention}}}
      - name: search_issues
        description: Search issues by their title and description.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [query], properties: {
          query: {type: string, description: Words to look for},
          state: {type: string, enum: [backlog, started, done, canceled], description: Only issues in this state},
          limit: {type: integer, minimum: 1, maximum: 100, description: Most items to return}}}
      - name: get_issue
        description: Get an issue with its comments and history.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [issue_id], properties: {
          issue_id: {type: string, description: "Issue id, such as ENG-142"}}}
      - name: update_issue
        description: Change an issue's state, assignee or priority.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [issue_id], properties: {
          issue_id: {type: string, description: "Issue id, such as ENG-142"},
          state: {type: string, enum: [backlog, started, done, canceled], description: New state},
          assignee: {type: string, description: Email address of the new assignee},
          priority: {type: string, enum: [urgent, high, medium, low], description: New priority}}}
      - name: add_comment
        description: Comment on an issue.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [issue_id, body], properties: {
          issue_id: {type: string, description: "Issue id, such as ENG-142"},
          body: {type: string, description: "Comment, in Markdown"}}}
      - name: list_projects
        description: List projects with their progress and target dates.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, properties: {
          team: {type: string, description: Key or name of the team}}}
  - name: pagerduty
    description: Incidents and on-call schedules.
    tools:
      - name: list_incidents
        description: List incidents and outages, newest first.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, properties: {
          service: {type: string, description: Only incidents of this service},
          since: {type: string, description: Only incidents since this ISO 8601 date or time},
          status: {type: string, enum: [triggered, acknowledged, resolved], description: Only incidents in this state}}}
      - name: get_incident_log
        description: "Get an incident's full log: alerts, escalations and notes."
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [incident_id], properties: {
          incident_id: {type: string, description: Incident id}}}
      - name: get_on_call
        description: Find who is on call for a service.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [service], properties: {
          service: {type: string, description: Name of the service},
          at: {type: string, description: "ISO 8601 time, now by default"}}}
      - name: create_incident
        description: Trigger an incident and page whoever is on call.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [service, title], properties: {
          service: {type: string, description: Name of the service},
          title: {type: string, description: What is wrong},
          urgency: {type: string, enum: [high, low], description: High pages at any hour}}}
      - name: acknowledge_incident
        description: Acknowledge an incident, which stops its escalation.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [incident_id], properties: {
          incident_id: {type: string, description: Incident id}}}
      - name: resolve_incident
        description: Mark an incident as resolved.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [incident_id], properties: {
          incident_id: {type: string, description: Incident id},
          resolution: {type: string, description: What fixed it}}}
  - name: slack
    description: Team chat.
    tools:
      - name: post_message
        description: Post a message to a channel or thread.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [channel, text], properties: {
          channel: {type: string, description: Name or id of a channel},
          text: {type: string, description: Text of the message},
          thread_ts: {type: string, description: Timestamp of the message to reply to}}}
      - name: search_messages
        description: Search chat messages across channels.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [query], properties: {
          query: {type: string, description: Words to look for},
          channel: {type: string, description: Name or id of a channel},
          limit: {type: integer, minimum: 1, maximum: 100, description: Most items to return}}}
      - name: list_channels
        description: List channels with their topics.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, properties: {
          include_private: {type: boolean, description: Also list private channels that the user is in}}}
      - name: get_channel_history
        description: Read a channel's recent messages.
        annotations: {readOnlyHint: true, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [channel], properties: {
          channel: {type: string, description: Name or id of a channel},
          since: {type: string, description: Only messages since this ISO 8601 time},
          limit: {type: integer, minimum: 1, maximum: 100, description: Most items to return}}}
      - name: add_reaction
        description: React to a message with an emoji.
        annotations: {readOnlyHint: false, destructiveHint: false}
        inputSchema: {type: object, additionalProperties: false, required: [channel, ts, emoji], properties: {
          channel: {type: string, description: Name or id of a channel},
          ts: {type: string, description: Timestamp of the message},
          emoji: {type: string, description: "Name of the emoji, without colons"}}}
      - name: delete_message
        description: Delete a chat message.
        annotations: {readOnlyHint: false, destructiveHint: true}
        inputSchema: {type: object, additionalProperties: false, required: [channel, ts], properties: {
          channel: {type: string, description: Name or id of a channel},
          ts: {type: string, description: Timestamp of the message}}}
