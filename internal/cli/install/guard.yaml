guard:
  secrets: mask
  changed_tools: hold
  labels:
    untrusted: ["*fetch*", "*browser*", "*puppeteer*", "*scrape*", "*crawl*", "*web_search*", "*search_web*", "*issue*", "*comment*", "*pull_request*", "*mail*", "*slack*"]
    private: ["*file*", "*drive*", "*mail*", "*slack*", "*calendar*", "*notion*", "*sql*", "*postgres*", "*database*", "*.query", "*.run_query"]
    outbound: ["*fetch*", "*navigate*", "*scrape*", "*.*send*", "*.*post_*", "*.*reply*", "*.*publish*", "*.*upload*", "*.*push*", "*.*create_issue*", "*.*create_pull_request*", "*.*add_*comment*", "*.*create_gist*"]
policies:
  - name: No leaks
    type: data_handling
    risk: high
    when: '"outbound" in tool.labels && "untrusted" in seen && "private" in seen'
    decision: review
    reason: It could send private data where untrusted text has told it to.
