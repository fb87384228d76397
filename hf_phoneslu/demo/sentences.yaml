language: zh-CN
intents:
  navigation:
    data:
      - sentences:
          - "[帮我]导航(到|去){place}"
          - "带我去{place}"
          - "去{place}怎么走"
  weather:
    data:
      - sentences:
          - "({city}|{day})天气怎么样"
          - "({city}|{day})的天气预报"
lists:
  place:
    values:
      - {in: 医院, out: hospital}
      - {in: 银行, out: bank}
      - {in: 机场, out: airport}
      - {in: 公园, out: park}
      - {in: 火车站, out: station}
  city:
    values:
      - {in: 北京, out: Beijing}
      - {in: 上海, out: Shanghai}
      - {in: 成都, out: Chengdu}
  day:
    values:
      - {in: 今天, out: today}
      - {in: 明天, out: tomorrow}
